#!/bin/sh
# Applies copies of the three example repos to the lab, each with its own token,
# and shows what the clusters then hold. `make demo` runs it.
set -eu
. ./.lab/env

apply() (
  printf '\n== terraform apply in %s, as %s\n' "$1" "$2"
  mkdir -p ".lab/demo/$1"
  cp "examples/$1"/*.tf ".lab/demo/$1/"
  cd ".lab/demo/$1"
  LAKEFORM_TOKEN=$(lakeform token create --subject "$2" --role "$3")
  terraform init -input=false >/dev/null
  terraform apply -auto-approve -no-color >apply.log 2>&1 || { cat apply.log; exit 1; }
  grep -E 'complete|Warning' apply.log
)

apply platform admin admin
apply growth growth-dev member
apply payments payments-dev member
printf '\n== lakeform wait\n'
lakeform wait --timeout 1m

for idc in east west; do
  printf '\n== YARN in %s: yarn schedulerconf -getConf\n' "$idc"
  LAB_IDC=$idc yarn schedulerconf -getConf | tr -d '\n' | sed 's/<property>/\n/g' |
    sed -nE 's|.*<name>yarn.scheduler.capacity.(root.*)\.(capacity\|acl_submit_applications)</name> *<value>([^<]*)</value>.*|\1 \2 \3|p' |
    awk '{ if ($2 == "capacity") share[$1] = $3; else acl[$1] = $3 }
      END { for (q in share) printf "%-32s %-6s %s\n", q, share[q], acl[q] }' | sort
done

printf '\n== The Router: hdfs dfsrouteradmin -ls\n'
hdfs dfsrouteradmin -ls | awk '/^\// { print $1, " ", $2 }'
printf '\n== The Router: hdfs dfs -count -q\n'
hdfs dfs -count -q -h -v '/warehouse/*/*'

cat <<'NEXT'

What to try next:

  . .lab/env
  lakeform get resource_group
  lakeform audit

  # Write through the Router, and find the file in the west.
  HADOOP_USER_NAME=growth_etl hdfs dfs -put README.md /warehouse/growth/clicks/
  hdfs dfs -ls $LAB_HDFS_WEST/warehouse/growth/clicks

  # Edit a queue by hand. The report and the plan show it, and an apply undoes it.
  yarn schedulerconf -update root.etl.growth:maximum-capacity=100
  lakeform drift
  terraform -chdir=.lab/demo/growth plan

  # Ask for too much: set weight = 11 in .lab/demo/growth/main.tf, and plan again.

  # Promote a job: set resource_group = "kpi" on revenue_report in .lab/demo/growth/jobs.tf.
  lakeform check .lab/demo/growth --request
  lakeform approval list

  make lab-down
NEXT
