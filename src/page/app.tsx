import { useErrorBoundary } from 'preact/hooks';
import { Header } from './parts/header.tsx';
import { Notice } from './parts/notice.tsx';
import { Title } from './parts/title.tsx';
import { challenge, isUnreachable } from './state/api.ts';
import { route } from './state/route.ts';
import { DetectionView } from './views/detection.tsx';
import { FailuresView } from './views/failures.tsx';
import { GroupView } from './views/group.tsx';
import { PlaybooksView } from './views/playbooks.tsx';
import { SignInView } from './views/sign-in.tsx';
import { SourcesView } from './views/sources.tsx';

function View() {
  const [error] = useErrorBoundary();
  const { section, id } = route.value;
  if (error) return <Notice tone="critical">This view could not be drawn: {String(error)}</Notice>;
  if (challenge.value !== undefined) return <SignInView reason={challenge.value} />;
  if (section === '') return <FailuresView />;
  if (section === 'sources') return <SourcesView />;
  if (section === 'playbooks') return <PlaybooksView />;
  if (section === 'groups' && id) return <GroupView id={id} />;
  if (section === 'detections' && id) return <DetectionView id={id} />;
  return (
    <div class="blank">
      <Title>No such page</Title>
      <a href="#/">See all failures</a>
    </div>
  );
}

export function App() {
  const { section, id } = route.value;
  return (
    <>
      <button type="button" class="skip" onClick={() => document.querySelector('h1')?.focus()}>
        Skip to content
      </button>
      <Header />
      <main>
        {isUnreachable.value && (
          <Notice tone="warning" isAlert>
            <strong>The sidecar is not answering.</strong> What you see may be out of date. This page keeps
            trying.
          </Notice>
        )}
        <View key={`${section}/${id}`} />
      </main>
    </>
  );
}
