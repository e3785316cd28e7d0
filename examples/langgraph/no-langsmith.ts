// Otherwise a key in the environment would send an example's run to LangSmith.
for (const prefix of ['LANGSMITH', 'LANGCHAIN']) {
  process.env[`${prefix}_TRACING`] = process.env[`${prefix}_TRACING_V2`] = 'false';
}
