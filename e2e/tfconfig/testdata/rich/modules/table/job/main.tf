terraform {
  required_providers {
    lakeform = { source = "lakeform.local/platform/lakeform" }
  }
}

variable "dataset" {}
variable "group" {}

resource "lakeform_job" "load" {
  name           = "load_${var.dataset}"
  team           = "growth"
  resource_group = var.group
  writes         = [var.dataset]
  description    = path.module
}

output "id" { value = lakeform_job.load.id }
