#!/bin/sh
# Makes sure that the browser tests have a Chromium. Usage: tools/ensure_browser.sh [PYTHON]
set -eu
python=${1:-.venv/bin/python}

if [ -n "${CHROMIUM:-}" ]; then
    command -v "$CHROMIUM" >/dev/null && exit 0
    echo "CHROMIUM names $CHROMIUM, which is not a program; mend or unset it" >&2
    exit 2
fi
for name in chromium chromium-browser google-chrome; do
    command -v "$name" >/dev/null && exit 0
done

# Debian alone: Ubuntu's package of that name is only a pointer to a snap.
if [ "$(id -u)" = 0 ] && grep -qsx 'ID=debian' /etc/os-release; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends chromium fonts-liberation
else
    "$python" -m playwright install chromium
fi
