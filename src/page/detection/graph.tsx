import { useMutation } from '@tanstack/preact-query';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Diagram } from '../../admin/diagram/diagram.ts';
import type { Detection } from '../../detections/detection.ts';
import { Card } from '../parts/card.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Notice } from '../parts/notice.tsx';
import { request, useLive } from '../state/api.ts';
import { type Drawing, drawingOf } from './layout.ts';

/** Bystanders come from the workflow's detector thread, which has better things to do. */
const REFRESH_MS = 30_000;
const SCALE = { least: 0.6, most: 1.2 };
const FILES = { dot: { name: 'DOT', extension: 'dot' }, mermaid: { name: 'Mermaid', extension: 'mmd' } };
type Format = keyof typeof FILES;

/** A plain link could not carry the token. */
async function download(id: string, format: Format): Promise<void> {
  const href = URL.createObjectURL(
    await (await request(`v1/detections/${id}/graph?format=${format}`)).blob(),
  );
  Object.assign(document.createElement('a'), { href, download: `${id}.${FILES[format].extension}` }).click();
  URL.revokeObjectURL(href);
}

function Picture({ drawing, room, summary }: { drawing: Drawing; room: number; summary: string }) {
  const { width, height, nodes, edges } = drawing;
  const scale = Math.max(SCALE.least, Math.min(room / width, height > 300 ? 1 : SCALE.most));
  const kindOf = (stuck: boolean): string => (stuck ? 'stuck' : 'around');
  return (
    <svg
      role="img"
      aria-label={summary}
      viewBox={`0 0 ${width} ${height}`}
      width={Math.floor(width * scale)}
      height={height * scale}
    >
      {['stuck', 'around'].map((kind) => (
        <marker
          key={kind}
          id={`to-${kind}`}
          class={kind}
          viewBox="0 0 10 10"
          refX={9}
          refY={5}
          markerWidth={10}
          markerHeight={10}
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0.5L10 5L0 9.5z" />
        </marker>
      ))}
      {edges.map(({ from, to, stuck, path }) => (
        <path
          key={`${from} ${to}`}
          class={`edge ${kindOf(stuck)}`}
          d={path}
          marker-end={`url(#to-${kindOf(stuck)})`}
        />
      ))}
      {edges.map(
        ({ from, to, label, text, x, y, width, height }) =>
          label && (
            <g key={`${from} ${to} label`} class="label">
              {text !== label && <title>{label}</title>}
              <rect x={x - width / 2} y={y - height / 2} width={width} height={height} rx={height / 2} />
              <text x={x} y={y}>
                {text}
              </text>
            </g>
          ),
      )}
      {nodes.map(({ id, name, kind, stuck, text, x, y, width, height }) => (
        <g key={id} class={`node ${kind} ${kindOf(stuck)}`}>
          <title>{kind === 'agent' || kind === 'others' ? name : `${kind}: ${name}`}</title>
          <rect
            x={x - width / 2}
            y={y - height / 2}
            width={width}
            height={height}
            rx={kind === 'agent' ? 9 : height / 2}
          />
          <text x={x} y={y}>
            {text}
          </text>
        </g>
      ))}
    </svg>
  );
}

function Canvas({ diagram, detection }: { diagram: Diagram; detection: Detection }) {
  const canvas = useRef<HTMLElement>(null);
  const [room, setRoom] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setRoom(Math.floor(entry?.contentRect.width ?? 0)));
    observer.observe(canvas.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  const drawing = useMemo(() => room > 0 && drawingOf(diagram, room), [diagram, room]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a large graph scrolls, which a keyboard must be able to do
    <figure ref={canvas} class={`graph ${detection.severity}`} tabIndex={0} aria-label="Drawing">
      {drawing && <Picture drawing={drawing} room={room} summary={detection.summary} />}
    </figure>
  );
}

export function AgentGraph({ detection }: { detection: Detection }) {
  const { id, status, agents, evidence } = detection;
  const version = JSON.stringify([status, agents.length, evidence]);
  const live = useLive<Diagram>(`v1/detections/${id}/graph`, { refreshMs: REFRESH_MS, version });
  const { mutate: save, error } = useMutation({ mutationFn: (format: Format) => download(id, format) });
  const downloads = (
    <div class="buttons">
      {(Object.keys(FILES) as Format[]).map((format) => (
        <button key={format} type="button" class="small" onClick={() => save(format)}>
          Save {FILES[format].name}
        </button>
      ))}
    </div>
  );
  return (
    <Card title="Agent graph" aside={downloads}>
      {error && (
        <Notice tone="critical" isAlert>
          It was not saved: {error.message}.
        </Notice>
      )}
      <Loaded live={live}>{(diagram) => <Canvas diagram={diagram} detection={detection} />}</Loaded>
    </Card>
  );
}
