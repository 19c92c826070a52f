terraform {
  required_providers {
    lakeform = { source = "lakeform.local/platform/lakeform" }
  }
}

variable "name" { type = string }
variable "settings" { type = any }
variable "group" {}

resource "lakeform_dataset" "this" {
  name        = var.name
  team        = var.group.team
  path        = "/warehouse/growth/${var.name}"
  description = "${path.module} ${path.root} ${join(",", var.settings.tags)}"
  quota       = { files = var.settings.files, raw_space = var.settings.space }
}

module "job" {
  source  = "./job"
  dataset = lakeform_dataset.this.id
  group   = var.group.id
}

output "job" { value = module.job.id }
