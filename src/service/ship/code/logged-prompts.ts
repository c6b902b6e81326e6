// What a log tells of a recipe's templates that the recipe does not hold.
import { takesLateSystemMessage } from '../../../core/policies/layers/late-text';
import { providerOf } from '../../../core/providers/registry';
import type { RecipeTemplate } from '../../../core/recipes/recipe-file';
import { learnTemplates } from '../../../core/templates/learn';
import { type Match, TemplateMatcher, textOfSpans } from '../../../core/templates/match';
import { type SentRequest, sentRequestsOf } from '../../../core/templates/sample';
import type { Traffic } from '../../../core/traffic/traffic';
import { asString } from '../../../core/transcript';
import type { Work } from '../../../core/work';
import type { Api } from './apis';

export interface LoggedPrompt {
  readonly fingerprint: string;
  readonly name?: string;
  /** Null for a format that has no code form. */
  readonly api: Api | null;
  /** Every model that it was sent to takes a system message among the messages. */
  readonly takesSystemMessage: boolean;
  /** On OpenAI, the role of the message that holds the system prompt; undefined for `instructions`. */
  readonly systemRole?: 'system' | 'developer';
  /** Some section holds an image or a document. */
  readonly hasBlocks: boolean;
  /** Undefined for a section that this log would have cut in another way. */
  readonly sections: readonly ((RecipeTemplate['sections'][number] & { readonly name: string }) | undefined)[];
}

/** Leaves out a template that no request of the log matches. */
export function* loggedPromptsOf({ analysis, engine }: Traffic, fingerprints: readonly string[]): Work<LoggedPrompt[]> {
  if (fingerprints.length === 0) return [];
  const [requests, matcher] = [sentRequestsOf([analysis.steps]), new TemplateMatcher(fingerprints)];
  const learnt = yield* learnTemplates(requests, engine.meter);
  return fingerprints.flatMap((fingerprint) => {
    const own = requests.flatMap((sent) => {
      const matched = matcher.match(sent.request);
      return matched?.fingerprint === fingerprint ? { sent, match: matched.match } : [];
    });
    const last = own.at(-1);
    if (!last) return [];
    const template = learnt.find((each) => each.requests.has(last.sent));
    const texts = template?.requests.get(last.sent)?.map(textOfSpans) ?? [];
    const sectionAt = (spans: Match[number], at: number): LoggedPrompt['sections'][number] =>
      template?.sections[template.fingerprint === fingerprint ? at : texts.indexOf(textOfSpans(spans))];
    const role = asString(last.sent.request.system[0]?.native?.message?.role);
    return {
      fingerprint,
      name: template?.name,
      api: apiOf(last.sent),
      takesSystemMessage: own.every(({ sent }) => takesLateSystemMessage(sent.model)),
      systemRole: role === 'system' || role === 'developer' ? role : undefined,
      hasBlocks: own.some(({ match }) => match.flat().some(({ block }) => block.type !== 'text')),
      sections: last.match.map(sectionAt),
    };
  });
}

/** Without the names, which are the prompt's own words. */
export function recipeTemplatesOf(logged: readonly LoggedPrompt[]): RecipeTemplate[] {
  return logged.flatMap(({ fingerprint, api, takesSystemMessage, sections }) => {
    const known = sections.flatMap((section) => section ?? []);
    const facts = known.map(({ place, changes, tokens, isStamp }) => ({ place, changes, tokens, isStamp }));
    return known.length === sections.length
      ? { fingerprint, api: api ?? undefined, takesSystemMessage, sections: facts }
      : [];
  });
}

function apiOf({ request, model }: SentRequest): Api | null {
  const [provider, api] = [providerOf(model), request.native?.api];
  if (provider.usesMessagesApi) return api ? null : 'anthropic';
  return api !== 'gemini' && provider.ownFormats?.includes(api ?? 'openai-responses')
    ? (api ?? 'openai-responses')
    : null;
}
