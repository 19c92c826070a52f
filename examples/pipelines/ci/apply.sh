#!/bin/sh
# Applies this directory. If that fails for an approval, run it again once the request is approved.
set -eu
terraform init -input=false -no-color
if [ ! -f .terraform/terraform.tfstate ]; then
  echo 'The state would be lost with this machine. Add a backend block to the terraform block.' >&2
  exit 1
fi
terraform apply -input=false -no-color -auto-approve
