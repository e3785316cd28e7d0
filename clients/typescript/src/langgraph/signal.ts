import { type NodeConfig, positionOf } from './shapes.ts';

/** The configs that have a turn's signal in them, with the signal that each had before. */
const lent = new WeakMap<NodeConfig, AbortSignal | undefined>();

/**
 * A config whose signal also aborts with `own`. LangGraph makes a config for each node, and LangChain
 * hands that very object to calls that are given none, so it is changed in place until `end`.
 */
export function lendSignal(
  config: NodeConfig | undefined,
  own: AbortSignal,
): { config: NodeConfig; end(): void } {
  const before = config && lent.has(config) ? lent.get(config) : config?.signal;
  const signal = before ? AbortSignal.any([before, own]) : own;
  if (config === undefined || lent.has(config) || !positionOf(config))
    return { config: { ...config, signal }, end() {} };
  lent.set(config, before);
  config.signal = signal;
  return {
    config,
    end() {
      lent.delete(config);
      config.signal = before;
    },
  };
}
