name: Test and build

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux, runner: ubuntu-24.04, installer: deb }
          - { system: windows, runner: windows-2025, installer: exe }
          - { system: macos, runner: macos-15, installer: dmg }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Test and lint
        if: matrix.system == 'linux'
        run: sudo env "PATH=$PATH" .ci/run && sudo chown -R "$USER" .
      - name: Install the tools for Windows
        if: matrix.system == 'windows'
        run: |
          choco install --no-progress exiftool nsis
          echo 'C:\Program Files (x86)\NSIS' >> "$GITHUB_PATH"
      - name: Install the tools for macOS
        if: matrix.system == 'macos'
        run: brew install exiftool
      - name: Install the program
        run: python -m pip install ".[test,bundle]"
      - name: Test
        if: matrix.system != 'linux'
        run: python -m pytest --numprocesses auto

      - name: Build the installer
        run: |
          python -m PyInstaller packaging/desktop-cbir.spec
          python packaging/installer.py ${{ matrix.system }}
      - name: Do the main job with the bundle
        run: python packaging/main_job.py dist/desktop-cbir/desktop-cbir
      - uses: actions/upload-artifact@v4
        with:
          name: desktop-cbir-${{ matrix.system }}
          path: dist/*.${{ matrix.installer }}
          if-no-files-found: error
