import { render, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import { LinkButton } from './controls';
import { FolderReportView } from './folder-report';
import { useStatus, Version } from './host';
import { Notice, Progress } from './parts';
import { Preview } from './preview';
import './styles/base.css';
import './styles/request.css';
import './styles/views.css';

function App(): VNode {
  const [failure, setFailure] = useState<string>();
  const status = useStatus(setFailure);
  return (
    <main>
      <h1 class="hidden">Prefix Lens: {status?.name}</h1>
      {failure && (
        <Notice kind="error" action={<LinkButton onClick={() => setFailure(undefined)}>Dismiss</LinkButton>}>
          {failure}
        </Notice>
      )}
      {status?.problem && (
        <Notice kind={status.version > 0 ? 'warning' : 'error'}>
          {status.version > 0 && 'Stale: this is the last version that could be read. '}
          {status.problem}
        </Notice>
      )}
      {!status?.version && !status?.problem && (
        <Progress
          label={status?.progress === 1 ? 'Counting tokens' : `Reading ${status?.name ?? ''}`}
          share={status?.progress === 1 ? undefined : status?.progress}
        />
      )}
      {status && status.version > 0 && (
        <Version.Provider value={status.version}>
          {status.kind === 'folder' ? <FolderReportView name={status.name} /> : <Preview status={status} />}
        </Version.Provider>
      )}
    </main>
  );
}

render(<App />, document.getElementById('app') as HTMLElement);
