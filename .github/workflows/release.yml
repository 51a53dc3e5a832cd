# A tag such as v0.1.0 makes a GitHub release. With the repository variable PUBLISH set to true, the packages also
# go to PyPI and npm, each of which has to trust this workflow.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/ci.yml # zizmor: ignore[self-repository] actionlint knows only this form

  build:
    strategy:
      matrix:
        include:
          # The image's glibc is older than the runner's, so what it builds runs on more systems.
          - { runner: ubuntu-24.04, image: "rust:1.95-bookworm" }
          - { runner: ubuntu-24.04-arm, image: "rust:1.95-bookworm" }
          - { runner: macos-15 }
          - { runner: macos-15-intel }
          - { runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - if: ${{ !matrix.image }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: ${{ !matrix.image }}
        run: rustup default 1.95
      - name: Install Python in the image
        if: ${{ matrix.image }}
        run: |
          apt-get update -qq
          apt-get install -y -qq python3-venv
          python3 -m venv "$RUNNER_TEMP/venv"
          echo "$RUNNER_TEMP/venv/bin" >>"$GITHUB_PATH"
      - name: Package
        run: |
          python -m pip install --upgrade "pip>=25.1"
          python -m pip install --group package
          PYTHON=python scripts/package archive wheel npm
      - name: Try the wheel, and hold its version to the tag
        run: |
          python -m pip install --no-index dist/*.whl
          python -c "import checkrein"
          test "$(checkrein --version)" = "checkrein ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v5
        with:
          name: platform-${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  release:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write # to make the release
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v6
        with:
          pattern: platform-*
          path: dist
          merge-multiple: true
      - name: Package what all platforms share
        run: |
          python -m pip install --upgrade "pip>=25.1"
          python -m pip install --group package
          scripts/package common
      - uses: actions/upload-artifact@v5
        with:
          name: release
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}

  # Each registry has a job of its own, so that a failure of one holds up no other.
  pypi:
    if: vars.PUBLISH == 'true'
    needs: release
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write # to prove to the registry who is publishing
    steps:
      - uses: actions/download-artifact@v6
        with:
          name: release
          path: dist
      - name: Pick out the Python packages
        run: |
          mkdir python
          mv dist/*.whl "dist/checkrein-${GITHUB_REF_NAME#v}.tar.gz" python
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: python
          skip-existing: true

  npm:
    if: vars.PUBLISH == 'true'
    needs: release
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write # to prove to the registry who is publishing
    steps:
      - uses: actions/download-artifact@v6
        with:
          name: release
          path: dist
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - name: Publish the platforms before the package that needs them
        env:
          # npm trusts a workflow only for a package that exists, so a first release needs a token.
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          if [[ -n $NPM_TOKEN ]]; then
            registry=$(npm config get registry)
            npm config set "${registry#*:}:_authToken" "$NPM_TOKEN"
          fi
          version=${GITHUB_REF_NAME#v}
          for tarball in ./dist/checkrein-*-*-"$version".tgz "./dist/checkrein-$version.tgz"; do
            name=$(tar -xzOf "$tarball" package/package.json | node -p 'JSON.parse(fs.readFileSync(0)).name')
            # A job that is run again goes on where it failed.
            if [[ $(npm view "$name@$version" version 2>/dev/null) != "$version" ]]; then
              npm publish --access public "$tarball"
            fi
          done
