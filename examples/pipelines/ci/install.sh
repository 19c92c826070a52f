#!/bin/sh
# Installs lakeform and its provider from TOOLS_URL, an archive of the two programs.
set -eu
bin=$HOME/.lakeform
plugins=$HOME/.terraform.d/plugins/lakeform.local/platform/lakeform/0.1.0/linux_amd64
mkdir -p "$bin" "$plugins"
curl --fail --silent --show-error --location --retry 3 --output "$bin/tools.tar.gz" "$TOOLS_URL"
echo "$TOOLS_SHA256  $bin/tools.tar.gz" | sha256sum -c -
tar -xzf "$bin/tools.tar.gz" -C "$bin" lakeform terraform-provider-lakeform
mv "$bin/terraform-provider-lakeform" "$plugins/terraform-provider-lakeform_v0.1.0"
