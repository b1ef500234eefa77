"""A saved TextGrad team as a player."""

from dataclasses import replace
from functools import partial

from coachbox.configs.loading.loader import checked_config
from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.configs.trust import servers_of
from coachbox.envs import EnvSpec
from coachbox.llm import LLMClient, MemoryAccount, require_ready
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.runlog.storage.spending import Budget
from coachbox.trainers.policies.builtin import FormulaPolicy
from coachbox.trainers.policies.policy import Policy, PolicySource
from coachbox.trainers.policies.teams.trainer import TeamState, fitted, rules_from_checkpoint
from coachbox.trainers.textgrad.prompts import Prompts
from coachbox.trainers.textgrad.team.episodes.actor import TextPolicy, actor_for
from coachbox.trainers.textgrad.team.estimate import playing_calls


def policy_from_checkpoint(checkpoint: Checkpoint) -> PolicySource:
    """Load a saved team. It calls the run's model only with `agent_type: llm`."""
    config = checked_config(dict(checkpoint.header.config), str(checkpoint.path))
    assert isinstance(config, TextGradConfig)
    mock = any(model.is_mock for model in config.models_in_use())
    if config.agent_type == "compiled":
        return replace(rules_from_checkpoint(checkpoint), mock=mock)
    if config.agent_type == "rule":
        return PolicySource(
            config.env, lambda spec: FormulaPolicy(spec, config.rule_k, config.rule_tau)
        )

    require_ready(
        config.model_copy(update={"textgrad_llm_config": config.get_episode_llm_config()})
    )
    texts = list(TeamState.of(checkpoint).team.texts.values())
    account = MemoryAccount(Budget(config.budget_usd, config.budget_tokens))
    client = LLMClient(config.get_episode_llm_config(), account)

    def create(spec: EnvSpec) -> Policy:
        prompts = Prompts(spec, config.prompts_dir)
        actor = actor_for(config, client, prompts)
        return TextPolicy(actor, fitted(texts, spec, checkpoint))

    # The files in `prompts_dir` are read on this machine, and sent to the server.
    server = servers_of(client.config) if config.prompts_dir else ()
    return PolicySource(
        config.env,
        create,
        usage=lambda: account.total,
        mock=mock,
        client=client,
        likely_calls=partial(playing_calls, config),
        code=(*filter(None, [client.config.key_route]), *server),
    )
