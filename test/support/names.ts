/** Names that mean something to HTML, YAML, DOT, Mermaid or the configuration's references. */
export const AWKWARD_NAMES = [
  '<img src=x onerror="document.title=1">',
  '</text><script>document.title=1</script>',
  '"]; n0 -> n9 [label="\\N\\',
  '`**bold**` $$x$$ fa:fa-car %%{init: {}}%%',
  'a: [b, #c] &amp; *d ${env:HOME}',
  'direction TB end',
  '__proto__',
  '作家 🖋',
];

/** REST events in which each agent waits for the next, and the last for the first. */
export const ringOf = (names, workflow_id = 'w') =>
  names.map((from_agent, at) => ({
    type: 'wait_for',
    workflow_id,
    from_agent,
    to_agent: names[(at + 1) % names.length],
  }));
