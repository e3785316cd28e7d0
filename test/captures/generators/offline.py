"""Switches off what the frameworks send or fetch of their own accord.

Some of them read these variables on import, so every generator imports this module first.
"""

import os

os.environ.update(
    AGENT_FRAMEWORK_USER_AGENT_DISABLED="true",
    ANONYMIZED_TELEMETRY="false",
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    LITELLM_LOCAL_MODEL_COST_MAP="true",
    NO_GCE_CHECK="true",
    PYDANTIC_AI_NO_BANNER="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
)
