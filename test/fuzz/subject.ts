// What must hold for any input at all.
import assert from 'node:assert/strict';
import { Pipeline } from '../../src/analyze/pipeline.ts';
import { parseConfig } from '../../src/config/load.ts';
import { MAX_NAME_LENGTH } from '../../src/dialects/dialect.ts';
import { jsonToProtobuf } from '../../src/otlp/json/transcode.ts';
import { ATTRIBUTE_CELLS, Column, Flag, HEADER_CELLS } from '../../src/otlp/rows.ts';
import { DecodeError } from '../../src/otlp/wire-reader.ts';
import { createSorter, eventsIn, WAIT_TOOLS } from '../dialects/events.ts';
import { CONFIG } from '../dialects/spellings.ts';
import { START } from '../support/otlp.ts';

const config = parseConfig(
  JSON.stringify({ ...CONFIG, detectors: { deadlock: { wait_tools: WAIT_TOOLS } } }),
);
const MARGIN = 256;
const WIDTHS = [
  [Column.TraceId, 16],
  [Column.SpanId, 8],
  [Column.ParentId, 8],
  [Column.StartTime, 8],
  [Column.EndTime, 8],
];
/** Words of our own, and numbers. */
const REFUSAL = /^invalid (?:protobuf|OTLP\/JSON) near byte \d+: [\w ,:"{}[\]]{1,60}$/;

/** A place for a request among other bytes, as it has in the receiver's buffers. */
class Surroundings {
  buffer = Buffer.alloc(0);

  constructor(filler, offset) {
    this.filler = filler;
    this.offset = offset;
    this.sorter = createSorter();
  }

  place(bytes) {
    const { offset, filler } = this;
    const end = offset + bytes.length;
    if (this.buffer.length < end + MARGIN) this.buffer = Buffer.alloc(2 * end + MARGIN);
    this.buffer
      .fill(filler, 0, offset)
      .fill(filler, end, end + MARGIN)
      .set(bytes, offset);
    return this.buffer.subarray(offset, end);
  }

  /** The transcoder has buffers of its own, in which a longer request has left its bytes. */
  transcode({ signal, body }, cut) {
    const earlier = Buffer.alloc(body.length + MARGIN, this.filler);
    jsonToProtobuf('traces', [Buffer.from('{"resourceSpans":[{"schemaUrl":"'), earlier, Buffer.from('"}]}')]);
    const json = this.place(body);
    return Buffer.from(jsonToProtobuf(signal, cut ? [json.subarray(0, cut), json.subarray(cut)] : [json]));
  }

  read(input, cut) {
    let protobuf = input.body;
    try {
      if (input.isJson) protobuf = this.transcode(input, cut);
    } catch (error) {
      return { refusal: refusalOf(error) };
    }
    const body = this.place(protobuf);
    try {
      return { body, ...eventsIn([{ signal: input.signal, body }], this.sorter) };
    } catch (error) {
      assert(
        !input.isJson || !(error instanceof DecodeError),
        'the transcoder wrote protobuf that cannot be read',
      );
      return { refusal: refusalOf(error) };
    }
  }
}

function refusalOf(error) {
  if (!(error instanceof DecodeError)) throw error;
  assert.match(error.message, REFUSAL);
  return error.message;
}

function checkRows(rows, length) {
  const checkRange = (start, end) =>
    assert(start >= 0 && start <= end && end <= length, 'a row points outside the request');
  const isRowBefore = (other, row) => other >= 0 && other <= row;
  for (let row = 0; row < rows.length; row += rows[row]) {
    const end = row + rows[row];
    assert(rows[row] >= HEADER_CELLS && end <= rows.length, 'a row has the wrong size');
    assert(isRowBefore(rows[row + Column.Owner], row), 'a row has no such owner');
    assert(rows[rows[row + Column.Resource] + Column.Flags] & Flag.Resource, 'a row has no such resource');
    for (const [column, width] of WIDTHS)
      if (rows[row + column] !== 0) checkRange(rows[row + column], rows[row + column] + width);
    for (const column of [Column.Name, Column.StatusMessage])
      checkRange(rows[row + column], rows[row + column + 1]);
    for (let cell = row + HEADER_CELLS; cell < end; cell += ATTRIBUTE_CELLS)
      checkRange(rows[cell + 1], rows[cell + 2]);
  }
}

function checkEvent({ workflow, agent, target, label, turn, source, time, sequence }) {
  for (const name of [
    workflow,
    agent,
    target,
    label,
    turn?.sequence,
    source.service,
    source.environment,
    source.client,
  ])
    assert((name ?? '').length <= MAX_NAME_LENGTH, 'a name is too long');
  assert(Number.isFinite(time) && Number.isFinite(sequence), 'an event has no place in time');
}

class CheckedPipeline extends Pipeline {
  run(command) {
    if (command.kind === 'spans') checkRows(command.rows, command.bytes.length);
    return super.run(command);
  }
}

/** Takes a series of inputs, as one sidecar would. */
export class Subject {
  // A digit and a letter, which would carry on a number, a string, a hex id or a protobuf field.
  surroundings = [new Surroundings('1', MARGIN), new Surroundings('b', MARGIN + 1)];
  pipeline = new CheckedPipeline(config, [], START);

  /** @returns how many events the input gave, or undefined if it was refused */
  take(input, random) {
    const [first, second] = this.surroundings.map((each, at) =>
      each.read(input, at && random.below(input.body.length)),
    );
    const told = ({ refusal, events, rejections }) => JSON.stringify([refusal, events, rejections]);
    const isSame = told(first) === told(second) && (first.body?.equals(second.body) ?? true);
    assert(isSame, 'the result depends on bytes outside the request');
    if (first.refusal) return undefined;
    first.events.forEach(checkEvent);
    this.pipeline.take(first.body, input.signal);
    if (random.chance(0.1)) this.pipeline.advance(config.detectors.grace);
    return first.events.length;
  }

  /** Moves time on until all that can be found has been described, and returns it. */
  finish() {
    const { pipeline } = this;
    const { grace, stall } = config.detectors;
    for (const ms of [grace, stall.after, grace]) pipeline.advance(ms);
    const detections = [...pipeline.found.values()];
    pipeline.advance(24 * 3_600_000);
    return detections;
  }
}
