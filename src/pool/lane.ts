import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Legacy } from '../detect/finding.ts';
import type { Command, Message, Reply, ShardSetup, StoredPage } from '../shard/protocol.ts';
import { Gaps } from './gaps.ts';
import { ShardThread, type ThreadListener } from './shard-thread.ts';

/** What a shard starts from. */
export interface Estate {
  legacies: Legacy[];
  pages: Iterable<StoredPage[]>;
}

/** The way to one shard. It takes no spans until the shard has been restored. */
export class Lane {
  queuedBytes = 0;
  state: 'empty' | 'restoring' | 'ready' = 'empty';
  readonly gaps = new Gaps();
  readonly thread: ShardThread;
  /** It died while being restored, and would do so again. */
  private isCursed = false;
  private isTicking = false;
  private restsUntil = 0;
  private readonly envelope: () => Omit<Message, 'command'>;

  constructor(
    setup: Omit<ShardSetup, 'counters'>,
    envelope: Lane['envelope'],
    { onReply, onCrash }: ThreadListener,
  ) {
    this.envelope = envelope;
    this.thread = new ShardThread(setup, {
      onReply: (reply, message) => {
        this.restsUntil = reply.restsUntil ?? 0;
        onReply(reply, message);
      },
      onCrash: (error) => {
        this.isCursed = this.state === 'restoring';
        this.state = 'empty';
        onCrash(error);
      },
    });
  }

  /** Resolves to undefined if the thread died first. */
  send(command: Command, onlyKnown = false): Promise<Reply | undefined> {
    const gap = this.state === 'ready' ? this.gaps.take() : undefined;
    if (gap) void this.thread.send({ ...this.envelope(), command: gap });
    return this.thread.send({ ...this.envelope(), command, onlyKnown });
  }

  /**
   * Sends each when the one before has been answered, so that others' messages can come between.
   * False if the thread died first.
   */
  async sendInTurn(
    commands: Iterable<Command>,
    onReply?: (reply: Reply) => void,
    isFull?: () => boolean,
  ): Promise<boolean> {
    for (const command of commands) {
      const reply = await this.send(command, isFull?.());
      if (reply === undefined) return false;
      onReply?.(reply);
    }
    return true;
  }

  /** Sends it until the shard has no more to do, and says whether it got that far. */
  async repeat(command: Command): Promise<boolean> {
    while (this.state === 'ready') {
      const reply = await this.send(command);
      if (!reply?.hasMore) return reply !== undefined;
      // Replies that follow one another closely are all taken in one turn, ahead of any socket.
      await nextTurn();
    }
    return false;
  }

  /** A tick queues behind the spans that came before it, so none is judged without them. */
  async tick(): Promise<void> {
    // Waking a thread ten times a second for nothing would be half of an idle sidecar's work.
    const isResting = this.queuedBytes === 0 && this.envelope().now < this.restsUntil;
    if (this.isTicking || isResting) return;
    this.isTicking = true;
    await this.repeat({ kind: 'tick' });
    this.isTicking = false;
  }

  async restore({ legacies, pages }: Estate): Promise<void> {
    this.state = 'restoring';
    const source = this.isCursed ? [] : pages;
    function* commands(): Generator<Command> {
      yield { kind: 'inherit', legacies };
      for (const some of source) yield { kind: 'restore', pages: some };
      yield { kind: 'resume' };
    }
    if (await this.sendInTurn(commands())) this.state = 'ready';
  }
}
