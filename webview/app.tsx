import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { LinkButton } from './controls';
import { keepFocus } from './focus';
import { FolderReportView } from './folder-report';
import { act, useStatus, Version } from './host';
import { Notice, Progress } from './parts';
import { Preview } from './preview';

export function App(): VNode {
  const [failure, setFailure] = useState<string>();
  const status = useStatus(setFailure);
  const main = useRef<HTMLElement>(null);
  useEffect(() => keepFocus(main.current as HTMLElement), []);
  const hasContent = status !== undefined && (status.version > 0 || (status.hasFirstPass && !status.problem));
  return (
    <main ref={main}>
      {!(hasContent && status.kind === 'transcript') && <h1 class="hidden">Prefix Lens: {status?.name}</h1>}
      {failure && (
        <Notice kind="error" action={<LinkButton onClick={() => setFailure(undefined)}>Dismiss</LinkButton>}>
          {failure}
        </Notice>
      )}
      {status?.problem && (
        <Notice
          kind={hasContent ? 'warning' : 'error'}
          action={!status.isCompressed && <LinkButton onClick={() => act('reveal', null)}>Open as text</LinkButton>}
        >
          {hasContent && 'Stale: this is the last version that could be read. '}
          {status.problem}
        </Notice>
      )}
      {status?.isWaiting && (
        <p class="empty" role="status">
          {status.name} holds no request yet. The first one will appear here as soon as it is logged.
        </p>
      )}
      {!hasContent && !status?.problem && !status?.isWaiting && (
        <Progress
          label={status?.progress === 1 ? 'Counting tokens' : `Reading ${status?.name ?? ''}`}
          share={status?.progress === 1 ? undefined : status?.progress}
        />
      )}
      {hasContent && (
        <Version.Provider value={status.version}>
          {status.kind === 'folder' ? <FolderReportView name={status.name} /> : <Preview status={status} />}
        </Version.Provider>
      )}
    </main>
  );
}
