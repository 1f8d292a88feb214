name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # In a container, since a bundle needs the glibc that it was built on, and runners move on.
          - os: ubuntu-latest
            container: python:3.11-bookworm
            program: xvfb-run -a -s "-screen 0 1600x1000x24" dist/splinefit/splinefit
          - os: windows-latest
            program: dist/splinefit/splinefit.exe
          - os: macos-latest
            program: dist/SplineFit.app/Contents/MacOS/splinefit
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        if: runner.os != 'Linux'
        with:
          python-version: "3.11"
      - name: Install a display
        if: runner.os == 'Linux'
        run: apt-get update && apt-get install -y xvfb xauth fonts-liberation
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install -y nsis && echo "C:/Program Files (x86)/NSIS" >>"$GITHUB_PATH"
      - name: Build
        run: python packaging/run.py bundle --pack
      - name: Self-test
        run: ${{ matrix.program }} self-test --screenshots screenshots
      - uses: actions/upload-artifact@v6
        with:
          name: package-${{ matrix.os }}
          path: dist/splinefit-*
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: screenshots-${{ matrix.os }}
          path: screenshots

  publish:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: package-*
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft splinefit-*
