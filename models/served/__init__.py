"""Every served provider: a client of OpenAI's API."""
