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
          # The oldest image, since a bundle needs the glibc that it was built on.
          - os: ubuntu-22.04
            program: xvfb-run -a -s "-screen 0 1600x1000x24" dist/splinefit/splinefit
          - os: windows-latest
            program: dist/splinefit/splinefit.exe
          - os: macos-latest
            program: dist/SplineFit.app/Contents/MacOS/splinefit
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install -y nsis && echo "C:/Program Files (x86)/NSIS" >>"$GITHUB_PATH"
      - name: Build
        run: python packaging/run.py bundle --pack
      - name: Self-test
        run: ${{ matrix.program }} self-test --screenshots screenshots
      - uses: actions/upload-artifact@v4
        with:
          name: package-${{ matrix.os }}
          path: dist/splinefit-*
      - uses: actions/upload-artifact@v4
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
      - uses: actions/download-artifact@v4
        with:
          pattern: package-*
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft splinefit-*
