// What the detectors tell those who act through clients.

/** An open wait, in the terms of the client that stated it. */
export interface ClientWait {
  client: string;
  agent: string;
  target: string;
  sequence: number;
  time: number;
}

/** The waits of one cycle, for their clients to vouch for. */
export interface Inquiry {
  workflow: string;
  waits: ClientWait[];
  /** No wait of the cycle is left out for want of a client. */
  isWhole: boolean;
}

export interface Member {
  agent: string;
  client: string | null;
}

/** A detection as it stands at this moment, without waiting for anything to be believed. */
export interface Standing {
  /** In the order in which they joined. */
  members: Member[];
  /** All that have taken part in its workflow. */
  clients: string[];
  /** The members' open waits. */
  waits: ClientWait[];
  laps: number;
  /** The loop seems to have been left, though that has yet to stand for `grace`. */
  isLeft: boolean;
}
