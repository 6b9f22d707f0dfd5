"""The tables of Logical Consistency of Large Language Models in Fact-Checking."""
