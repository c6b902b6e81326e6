import { asObject, type JsonPath, type Request } from '../../transcript';
import type { Model } from '../model';
import type { Setting } from '../setting';
import { isChat } from './framing';
import { hasBreakpoints } from './models';
import { tierNameOf } from '../service-tier';

/** Each may change the front of the prompt, so a change to any is taken to lose all of it. */
export function settingsOf(request: Request, model: Model): Setting[] {
  const setting = (name: string, path: JsonPath, fallback: unknown): Setting => {
    const written = path.reduce<unknown>((value, key) => asObject(value)[key], request.native?.params);
    return { name, section: 'tools', path, value: written ?? fallback };
  };
  const tier = setting('service tier', ['service_tier'], null);
  const chat = isChat(request);
  return [
    setting('model', ['model'], model.id),
    setting('effort', chat ? ['reasoning_effort'] : ['reasoning', 'effort'], null),
    setting('verbosity', chat ? ['verbosity'] : ['text', 'verbosity'], 'medium'),
    setting('output format', chat ? ['response_format'] : ['text', 'format'], { type: 'text' }),
    setting('parallel_tool_calls', ['parallel_tool_calls'], true),
    // On earlier models these only steer the routing, so a best case ignores them.
    ...(hasBreakpoints(model)
      ? [setting('prompt_cache_key', ['prompt_cache_key'], null), { ...tier, value: tierNameOf(tier.value) }]
      : []),
  ];
}
