package names

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// CheckSettings refuses each variable of an environment that is a near miss of a known setting, such as
// INDEXGATE_DAILYCAP, which would otherwise be ignored in silence. Any other variable passes, since
// platforms add their own, as Kubernetes does INDEXGATE_PORT. The error repeats no value.
func CheckSettings(environ, known []string) error {
	var problems []error
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if value == "" || slices.Contains(known, name) {
			continue
		}
		if i := slices.IndexFunc(known, func(setting string) bool { return nearMiss(name, setting) }); i >= 0 {
			problems = append(problems, fmt.Errorf("%q is not a setting; did you mean %s?", name, known[i]))
		}
	}
	return errors.Join(problems...)
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// nearMiss allows for another case, other separators, letters out of order, and one slip, or two in a long name.
func nearMiss(name, setting string) bool {
	a, b := withoutSeparators.Replace(strings.ToUpper(name)), withoutSeparators.Replace(setting)
	slips := 1
	if len(b) > len("INDEXGATESETTLE") {
		slips = 2
	}
	return levenshtein.ComputeDistance(a, b) <= slips || slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
