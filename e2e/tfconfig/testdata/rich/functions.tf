# Each group of results becomes a description, as JSON.
resource "lakeform_placement_policy" "functions" {
  for_each    = local.calls
  name        = "functions_${each.key}"
  team        = "growth"
  idc         = "east"
  description = jsonencode(each.value)
}

locals {
  texts = tomap({ a = "1", b = "2" })
  calls = {
    numbers = [abs(-2), ceil(1.2), floor(1.8), log(8, 2), max(1, [5, 3]...), min(1, 2), parseint("ff", 16), pow(2, 10), signum(-3), sum([1, "2", 0.1]), sum(toset([1, 2]))]
    strings = [
      chomp("a\n"), format("%05.1f %q %v", 1.25, "a", [1]), formatlist("%s-%s", ["a", "b"], "c"), indent(2, "a\nb"), join("-", ["a"], ["b"]),
      lower("ÀB"), upper("àb"), title("a b"), regex("(?P<x>\\d+)", "a12"), regexall("\\d", "a12"), split(",", "a,,b"), strrev("中文"),
      substr("中文字", 1, -1), trim("?a!", "?!"), trimprefix("ab", "a"), trimsuffix("ab", "b"), trimspace(" a\n"),
      replace("a.b", ".", "-"), replace("a12", "/(\\d)/", "<$1>"), replace("a/b", "/", "_"), replace(101, 1, 2),
      startswith("ab", "a"), endswith("ab", "a"), strcontains("abc", "b"), basename("a/b.c"), dirname("a/b/c"), core::upper("a"),
    ]
    lists = [
      chunklist([1, 2, 3], 2), coalescelist([], [1]), compact(["a", "", null]), concat([1], ["a"]), contains(["a"], "a"), distinct([1, 1, 2]),
      flatten([[1], [[2]]]), range(1, 7, 2), reverse([1, "a"]), slice([1, 2, 3], 1, 2), sort(["b", "a", 10]),
      element(["a", "b"], 1), element(["a", "b"], 5), element(tolist(["a", "b"]), "0"), index(["a", "b"], "b"),
      one([]), one(["a"]), one(toset(["a", "a"])), length("中文👍🏽"), length([1]), length({ a = 1 }), length(local.texts), length(toset([1, 1])), length([[1, 2]]...),
      alltrue([]), alltrue([true, "true"]), alltrue([true, null]), anytrue([]), anytrue([null, true]),
      coalesce("", null, "a"), coalesce(null, 1, "b"), coalesce(0, 1), coalesce(["", "b"]...), coalesce([], ["a"]),
      matchkeys(["a", "b", "c"], [1, 2, 1], ["1"]), matchkeys(["a"], ["x"], []),
    ]
    maps = [
      keys({ b = 1, a = 2 }), values({ b = 1, a = 2 }), merge({ a = 1 }, null, { a = "x", b = 2 }), zipmap(["a"], [1]),
      lookup({ a = 1 }, "a"), lookup({ a = 1 }, "b", "x"), lookup({ a = null }, "a", 1), lookup(local.texts, "z", 5), lookup(local.texts, "z", null), lookup({ "1" = 2 }, 1, 0),
      transpose({ a = ["1", "2"], b = ["2"] }), transpose({}),
      setunion([1], [2]), setintersection([1, 2], [2]), setsubtract([1, 2], [2]), setproduct(["a", "b"], [1, 2]),
    ]
    conversions = [
      tostring(1.50), tostring(null), tonumber("1e2"), tobool("true"), tolist([1, "a"]), tolist([]), tolist(["a", null]), toset(["b", "a", "b"]), toset([2, 10]),
      tomap({ a = 1, b = true, c = "x" }), tomap({ a = { x = 1 }, b = { x = 2 } }), tomap({ a = [1], b = [1, 2] }),
      try(local.texts.z, "none"), can(local.texts.a), nonsensitive(sensitive("a")), issensitive(var.secret), issensitive("a"),
    ]
    refusals = [
      can(length(1)), can(length(null)), can(lookup({}, "a")), can(lookup([], "a", 1)), can(lookup(null, "a", 1)), can(lookup(local.texts, "a", [])), can(lookup({}, "a", 1, 2)),
      can(element([], 0)), can(element([1], 0.5)), can(element(toset([1]), 0)), can(index([1], "1")), can(index(toset([1]), 1)), can(one([1, 2])), can(one({})), can(sum([])), can(sum(["a"])), can(sum([null])),
      can(coalesce("", null)), can(coalesce()), can(coalesce({}, "a")), can(tonumber("x")), can(tobool("yes")), can(tostring([])), can(tolist({})), can(tomap([])), can(alltrue(["x"])),
      can(base64decode("!")), can(base64decode("/w==")), can(replace("a", "/(/", "")), can(timecmp("a", "b")), can(jsondecode("{")), can(upper(null)), can(startswith(null, "a")),
      can(file("missing")), can(file("data")), can(fileexists("data")), can(templatefile("data/note.tftpl", {})), can(transpose({ a = 1 })), can(matchkeys([1], [], [])),
    ]
    encodings = [
      jsondecode("{\"a\":[1.0,null]}"), yamldecode("a: [yes, 1, ~, '2']"), yamlencode({ a = [1] }), csvdecode(file("data/sub/sizes.csv")),
      base64encode("中文"), base64decode("5Lit5paH"), urlencode("a b/中"), md5("a"), sha1("a"), sha256("a"), sha512("a"), base64sha256("a"), base64sha512("a"),
      formatdate("YYYY-MM", "2024-02-03T00:00:00Z"), timeadd("2024-02-03T00:00:00Z", "36h"), timecmp("2024-02-03T01:00:00+01:00", "2024-02-03T00:00:00Z"),
    ]
    files = [
      fileexists("data/groups.yaml"), fileexists("data/none/x"), fileset(path.module, "data/*"), fileset("data", "**/*.{csv,yaml}"), fileset("data/sub", "../*.yaml"),
      fileset("data", "groups.yaml"), fileset("missing", "*"), fileset(".", "./data/**"),
      filebase64("data/groups.yaml"), filemd5("data/groups.yaml"), filesha1("data/groups.yaml"), filesha256("data/groups.yaml"), filebase64sha256("data/groups.yaml"),
      templatefile("data/note.tftpl", { list = ["a", "b"], name = 1 }), templatestring(local.template, { name = "x" }), basename(abspath("data/sub/..")),
    ]
  }
  template = "hello $${name}"
}
