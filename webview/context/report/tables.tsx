import type { VNode } from 'preact';
import { type ConversationSpend, conversationTitle, noteOnConversation, type ProjectSpend } from '../../../src/core';
import { formatMoment } from '../../../src/moment';
import { LinkButton } from '../../controls';
import { act } from '../../host';
import { Table } from '../../table';
import { spendColumns } from './spend';

const FIRST_ROWS = 10;

interface ProjectsProps {
  readonly projects: readonly ProjectSpend[];
  readonly chosen: ProjectSpend | undefined;
  readonly onChoose: (folder: string) => void;
}

export function Projects({ projects, chosen, onChoose }: ProjectsProps): VNode {
  const link = ({ name, folder }: ProjectSpend): VNode => (
    <LinkButton label={`${name}: show only what was spent in ${folder}`} onClick={() => onChoose(folder)}>
      {name}
    </LinkButton>
  );
  return (
    <section>
      <h2>Projects</h2>
      <Table<ProjectSpend>
        label="Projects"
        items={projects}
        firstRows={FIRST_ROWS}
        isCurrent={(project) => project === chosen}
        columns={[{ title: 'Project', cell: link }, ...spendColumns(projects)]}
      />
    </section>
  );
}

export function Conversations({ conversations }: { conversations: readonly ConversationSpend[] }): VNode {
  const about = (row: ConversationSpend): VNode => {
    const { project, startMs, file, name } = row;
    return (
      <>
        <LinkButton onClick={() => act('openTranscript', { file, name })}>{conversationTitle(row)}</LinkButton>
        <p class="muted" title={file}>
          {[project, startMs !== null && formatMoment(startMs, true), noteOnConversation(row)]
            .filter(Boolean)
            .join(' · ')}
        </p>
      </>
    );
  };
  return (
    <Table<ConversationSpend>
      label="Conversations"
      items={conversations}
      firstRows={FIRST_ROWS}
      columns={[{ title: 'Conversation', cell: about }, ...spendColumns(conversations)]}
    />
  );
}
