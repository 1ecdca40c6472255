package names

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// CheckSettings refuses each environment variable that looks like a misspelling of a known setting, such as
// INDEXGATE_DAILYCAP, which would otherwise be silently ignored. It accepts all other variables, because platforms
// add their own: Kubernetes sets INDEXGATE_PORT, for example. The error never includes a value.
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

// nearMiss reports whether name differs from setting only in case, separators, the order of its letters, or one typo
// (two in a long name).
func nearMiss(name, setting string) bool {
	a, b := withoutSeparators.Replace(strings.ToUpper(name)), withoutSeparators.Replace(setting)
	maxTypos := 1
	if len(b) > len("INDEXGATESETTLE") {
		maxTypos = 2
	}
	return levenshtein.ComputeDistance(a, b) <= maxTypos || slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
