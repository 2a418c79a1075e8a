"""What ties a research plan to the papers that its writer was shown."""
