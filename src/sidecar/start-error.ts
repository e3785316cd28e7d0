/** A listener could not be opened. The message names the setting to change. */
export class StartError extends Error {}
