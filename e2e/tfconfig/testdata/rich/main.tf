terraform {
  required_providers {
    lakeform = { source = "lakeform.local/platform/lakeform" }
  }
}

provider "lakeform" {}

variable "team" { default = "nobody" }
variable "from_env" { type = list(string) }
variable "from_flag" { type = map(number) }
variable "layered" { type = string }
variable "secret" {
  default   = "hunter2"
  sensitive = true
}
variable "not_null" {
  default  = "fallback"
  nullable = false
}
variable "absent" {
  type    = object({ name = string })
  default = null
}
variable "tables" {
  type = map(object({
    files = optional(number, 1000)
    space = optional(string)
    tags  = optional(set(string), [])
  }))
  validation {
    condition     = length(var.tables) > 0
    error_message = "Name a table."
  }
}

locals {
  root   = "/warehouse/${var.team}"
  groups = yamldecode(file("${path.module}/data/groups.yaml"))
  note   = "replaced by the override"
}

data "lakeform_team" "own" { name = var.team }
data "lakeform_resource_group" "etl" { id = "etl" }

resource "terraform_data" "other" { input = local.root }

resource "lakeform_resource_group" "each" {
  for_each    = local.groups
  parent      = data.lakeform_resource_group.etl.id
  name        = each.key
  team        = var.team
  weight      = each.value.weight / 3
  max_running = try(each.value.running, null)
  shared      = "false"
  idcs        = { east = {}, west = { weight = "0.1", max_queued = null } }
}

resource "lakeform_placement_policy" "east" {
  name        = "east"
  team        = var.team
  idc         = "west"
  description = <<-EOT
    订单 ${local.note}
    %{for name in var.from_env~}
    - ${name}
    %{endfor~}
  EOT
  labels      = { layered = var.layered, flag = var.from_flag.a, secret = var.secret, not_null = var.not_null, workspace = terraform.workspace }
}

resource "lakeform_dataset" "counted" {
  count     = 11
  name      = "part${count.index}"
  team      = data.lakeform_team.own.name
  path      = "${data.lakeform_team.own.paths[0]}/part${count.index}"
  placement = lakeform_placement_policy.east.id
  quota     = { files = 1e3 * (count.index + 1), fles = 1 }
  lifecycle {
    precondition {
      condition     = count.index < 11
      error_message = "Too many."
    }
    postcondition {
      condition     = self.team == var.team
      error_message = "Not ours."
    }
  }
}

resource "lakeform_dataset" "never" {
  count = var.absent == null ? 0 : 1
  name  = var.absent.name
  team  = var.team
  path  = local.root
}

resource "lakeform_placement_policy" "odd_keys" {
  for_each = { "a \"b\"\n" = 1, "$${中文}" = 2, "x[0].y" = 3 }
  name     = "odd${each.value}"
  team     = var.team
  idc      = "east"
}

resource "lakeform_placement_policy" "late" {
  name        = "late"
  team        = var.team
  idc         = "east"
  description = try(timestamp(), "never")
  labels      = { known = "yes", late = terraform_data.other.output, phase = lakeform_placement_policy.east.status.phase }
}

resource "lakeform_placement_policy" "existing" {
  for_each    = toset(["old"])
  name        = each.key
  team        = var.team
  idc         = "east"
  description = "as declared"
  lifecycle { ignore_changes = [description] }
}

import {
  for_each = ["old"]
  to       = lakeform_placement_policy.existing[each.value]
  id       = each.value
}

resource "lakeform_job" "report" {
  name           = "report"
  team           = var.team
  resource_group = lakeform_resource_group.each["batch"].id
  reads          = [for id in lakeform_dataset.counted[*].id : { dataset = id, lookback = id == "part0" ? "30d" : null }]
  upstream       = [for table in module.table : table.job]
  writes         = toset([])
  description    = "${module.left.first} ${module.left.second} ${module.table["orders"].job} ${length(module.none)}"
  depends_on     = [module.left]
}

module "table" {
  source   = "./modules/table"
  for_each = var.tables
  name     = each.key
  settings = each.value
  group    = lakeform_resource_group.each["batch"]
}

module "none" {
  source   = "./modules/table"
  count    = 0
  name     = var.absent.name
  settings = {}
  group    = null
}

module "left" {
  source = "./modules/left"
  given  = module.right.out
}

module "right" {
  source = "./modules/right"
  given  = module.left.first
}

moved {
  from = lakeform_job.old
  to   = lakeform_job.report
}

check "named" {
  assert {
    condition     = var.team != ""
    error_message = "Name the team."
  }
}

output "ids" { value = lakeform_dataset.counted.*.id }
