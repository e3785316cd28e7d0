// https://docs.slack.dev/messaging/sending-messages-using-incoming-webhooks
import type { GroupView } from './groups.ts';
import { linksOf, shorten } from './notifier.ts';

/** A section holds 3000 characters, and escaping can make five of one. */
const MAX_TEXT_LENGTH = 600;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** An agent's name must not become a mention or a link. */
const escaped = (text: string): string => text.replace(/[&<>]/g, (mark) => ENTITIES[mark] as string);
const asText = (text: string): string => escaped(shorten(text, MAX_TEXT_LENGTH));

const workflows = (count: number): string => `${count} workflow${count === 1 ? '' : 's'}`;

export function slackMessage({ latest, isMixed, severity, open, total }: GroupView): object {
  const { type, service, environment, summary, workflow_id, attempts } = latest;
  const where = [service, environment].filter(Boolean).join(', ');
  const what = isMixed ? 'various failures' : `${type}${where && ` in ${where}`}`;
  const recovered = total > open ? `, ${total - open} recovered` : '';
  const headline =
    open > 0
      ? `[${severity}] ${what}: ${workflows(open)} stuck${recovered}`
      : `[resolved] ${what}: ${workflows(total)} recovered`;
  const tried = attempts
    .map(({ resolver, outcome }) => `${resolver} ${outcome.replace('_', ' ')}`)
    .join(', ');
  const lines = [headline, summary, `${total > 1 ? 'Latest workflow' : 'Workflow'}: ${workflow_id}`];
  if (tried !== '' && open > 0) lines.push(`Tried: ${tried}`);
  // The only markup, and no name is in it.
  const links = linksOf(latest).map(({ href, text }) => `<${escaped(href).replaceAll('|', '%7C')}|${text}>`);
  return {
    text: `${asText(headline)}. ${asText(summary)}`,
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      ...lines.map((line) => ({ type: 'plain_text', text: asText(line), emoji: false })),
      { type: 'mrkdwn', text: links.join(' · '), verbatim: true },
    ].map((text) => ({ type: 'section', text })),
  };
}
