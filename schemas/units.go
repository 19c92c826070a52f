package schemas

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Size is a number of bytes, written as 20TiB.
type Size int64

// MiB is the unit in which sizes are summed, so that no sum overflows.
const MiB Size = 1 << 20

const maxSize = 1 << 60

var (
	sizePattern = regexp.MustCompile(`^\s*(\d{1,19}(?:\.\d{1,9})?)\s*([A-Za-z]*)\s*$`)
	sizeUnits   = []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
)

func (Size) format() string { return "a size, such as `500GiB` or `1.5TiB`" }

// UnmarshalText reads a size. It refuses TB and T: Hadoop reads those as
// powers of 1024 and disk makers as powers of 1000, a tenth apart.
func (s *Size) UnmarshalText(text []byte) error {
	const units = "Write a number and one of B, KiB, MiB, GiB, TiB, PiB, as in \"20TiB\""
	match := sizePattern.FindStringSubmatch(string(text))
	if match == nil {
		return mistake("is not a size", units)
	}
	number, unit := match[1], match[2]
	power := slices.IndexFunc(sizeUnits, func(u string) bool { return strings.EqualFold(u, unit) })
	if power < 0 {
		for _, u := range sizeUnits[1:] {
			if slices.Contains([]string{u[:1], u[:1] + "B", u[:1] + "I"}, strings.ToUpper(unit)) {
				return mistake("has a unit that lakeform does not guess at, since it may count in 1000s or 1024s", "Write "+quote(number+u))
			}
		}
		return mistake("has no known unit", units)
	}
	exact, _ := new(big.Rat).SetString(number)
	exact.Mul(exact, new(big.Rat).SetInt64(1<<(10*power)))
	bytes := new(big.Int).Quo(exact.Num(), exact.Denom())
	if bytes.Sign() == 0 || bytes.Cmp(big.NewInt(maxSize)) > 0 {
		return mistake("is out of range", "Write a size from 1B to 1EiB")
	}
	*s = Size(bytes.Int64())
	return nil
}

// String is the size in the largest unit that keeps it exact.
func (s Size) String() string {
	power := 0
	for ; s != 0 && s%1024 == 0 && power < len(sizeUnits)-1; power++ {
		s /= 1024
	}
	return strconv.FormatInt(int64(s), 10) + sizeUnits[power]
}

// MiBs is the size in MiB, rounded up.
func (s Size) MiBs() int64 { return int64((s + MiB - 1) / MiB) }

// Duration is a length of time, written as 15m, 36h, 90d or 1d12h.
type Duration time.Duration

const maxDuration = 100 * 365 * 24 * time.Hour

var durationPattern = regexp.MustCompile(`^(?:(\d{1,5})d)?(\d.*)?$`)

func (Duration) format() string { return "a duration, such as `15m`, `36h` or `90d`" }

// UnmarshalText reads a positive duration.
func (d *Duration) UnmarshalText(text []byte) error {
	bad := mistake("is not a duration", `Write a number above 0 and one of s, m, h, d, as in "15m" or "90d"`)
	match := durationPattern.FindStringSubmatch(strings.TrimSpace(string(text)))
	if match == nil {
		return bad
	}
	days, _ := strconv.Atoi(match[1]) // 0 when there are none
	total, err := time.ParseDuration(fmt.Sprintf("%dh%s", days*24, match[2]))
	if err != nil || total <= 0 || total > maxDuration {
		return bad
	}
	*d = Duration(total)
	return nil
}
