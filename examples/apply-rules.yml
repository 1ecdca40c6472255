# Keep the function's rules in the repository, and apply them when they change.
# A bad file fails the job with its line and field, and changes nothing.
name: Apply the rules

on:
  push:
    branches: [main]
    paths: [indexgate-rules.yaml]

permissions:
  contents: read

jobs:
  rules:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7

      - uses: OWNER/indexgate@v1
        with:
          mode: rules
          rules: indexgate-rules.yaml
          function-url: ${{ vars.INDEXGATE_URL }}
          function-token: ${{ secrets.INDEXGATE_TOKEN }}
