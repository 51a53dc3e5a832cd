rules:
  unpinned-uses:
    config:
      policies:
        # GitHub's and PyPI's own actions are taken by their major version; any other needs a commit.
        actions/*: ref-pin
        pypa/gh-action-pypi-publish: ref-pin
        "*": hash-pin
