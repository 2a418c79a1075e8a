"""The `openai` provider: any server with OpenAI's API."""
