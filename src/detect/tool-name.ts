const plain = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

/** Some frameworks show a model "ask_question" for the tool that they trace as "Ask question". */
export const isSameTool = (a: string, b: string): boolean => a === b || plain(a) === plain(b);
