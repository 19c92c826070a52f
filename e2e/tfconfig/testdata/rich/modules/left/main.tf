variable "given" {}

output "first" { value = "left" }
output "second" { value = "${var.given}-left" }
