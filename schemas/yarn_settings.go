package schemas

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// YarnSettingKey is a queue key that yarn_settings may hold.
//
// The keys are listed rather than free. YARN accepts a misspelt key in silence,
// and a free key with a dot in it, such as child.capacity, would reach into
// another team's queue.
type YarnSettingKey string

type settingValue struct {
	pattern *regexp.Regexp
	phrase  string
}

var (
	boolSetting     = settingValue{regexp.MustCompile(`^(true|false)$`), "true or false"}
	countSetting    = settingValue{regexp.MustCompile(`^(-1|[1-9]\d{0,8})$`), "a whole number above 0, or -1"}
	factorSetting   = settingValue{regexp.MustCompile(`^(-1(\.0)?|\d{1,6}(\.\d{1,6})?)$`), "a number, or -1"}
	fractionSetting = settingValue{regexp.MustCompile(`^(0(\.\d{1,6})?|1(\.0{1,6})?)$`), "a fraction from 0 to 1"}
	percentSetting  = settingValue{regexp.MustCompile(`^(100(\.0{1,6})?|\d{1,2}(\.\d{1,6})?)$`), "a number from 0 to 100"}
)

var yarnSettings = map[YarnSettingKey]settingValue{
	"default-application-lifetime":                  countSetting,
	"disable_preemption":                            boolSetting,
	"intra-queue-preemption.disable_preemption":     boolSetting,
	"maximum-allocation-mb":                         countSetting,
	"maximum-allocation-vcores":                     countSetting,
	"maximum-am-resource-percent":                   fractionSetting,
	"maximum-application-lifetime":                  countSetting,
	"minimum-user-limit-percent":                    percentSetting,
	"ordering-policy.fair.enable-size-based-weight": boolSetting,
	"user-limit-factor":                             factorSetting,
}

// declaredElsewhere maps the keys that lakeform writes itself to what sets them.
var declaredElsewhere = map[string]string{
	"capacity":                "Use weight or capacity_percent",
	"maximum-capacity":        "Use max_percent",
	"max-parallel-apps":       "Use max_running",
	"maximum-applications":    "Use max_running and max_queued",
	"ordering-policy":         "Use scheduling",
	"queues":                  "Declare a resource group with this one as its parent",
	"state":                   "Delete the group to stop its queue",
	"acl_submit_applications": "Use shared, and the team's hadoop_users",
	"acl_administer_queue":    "Use shared, and the team's hadoop_users",
}

// YarnSettingKeys lists the allowed keys.
func YarnSettingKeys() []string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(yarnSettings)) {
		keys = append(keys, string(key))
	}
	return keys
}

func (YarnSettingKey) format() string { return "`" + strings.Join(YarnSettingKeys(), "`, `") + "`" }

// UnmarshalText checks that the key is one of the allowed.
func (k *YarnSettingKey) UnmarshalText(text []byte) error {
	if fix, ok := declaredElsewhere[string(text)]; ok {
		return mistake("cannot be set through yarn_settings", fix)
	}
	if _, ok := yarnSettings[YarnSettingKey(text)]; !ok {
		return mistake("is not a key that yarn_settings can set", Suggest(string(text), YarnSettingKeys()))
	}
	*k = YarnSettingKey(text)
	return nil
}

// Check returns what is wrong with a value for the key, or nil.
func (k YarnSettingKey) Check(value string) *Mistake {
	if want := yarnSettings[k]; !want.pattern.MatchString(value) {
		return &Mistake{"is not a value that YARN takes for this key", "Write " + want.phrase}
	}
	return nil
}
