import type * as vscode from 'vscode';
import type { Configuration } from '../configuration';
import type { Documents } from '../documents';
import type { Online } from '../online';
import type { OpenPreviews } from '../open-previews';
import type { Workers } from '../workers';
import type { FormattedRecords } from './formatted-records';
import type { RenderedBodies } from './rendered-bodies';

/** What a panel needs from the rest of the extension. */
export interface Services {
  readonly extensionUri: vscode.Uri;
  readonly workers: Workers;
  readonly documents: Documents;
  readonly configuration: Configuration;
  readonly online: Online;
  readonly openPreviews: OpenPreviews;
  readonly bodies: RenderedBodies;
  readonly records: FormattedRecords;
}
