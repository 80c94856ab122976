"""Amazon Bedrock."""

import langchain_aws

from agentsteps.models.hosted.client import Client


class ChatBedrockConverse(Client, langchain_aws.ChatBedrockConverse):
    max_retries: int | None = 0
