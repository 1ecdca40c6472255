package names_test

import (
	"strings"
	"testing"

	"indexgate/internal/names"
)

func TestOnlyANearMissOfASettingIsRefused(t *testing.T) {
	known := []string{"INDEXGATE_DAILY_CAP", "INDEXGATE_URL", "INDEXGATE_TOKEN", "INDEXGATE_TICK", "INDEXGATE_DATA"}
	for name, meant := range map[string]string{
		"INDEXGATE_DAILYCAP": "INDEXGATE_DAILY_CAP", "indexgate_daily_cap": "INDEXGATE_DAILY_CAP", "INDEX_GATE_DAYLY_CAPS": "INDEXGATE_DAILY_CAP",
		"INDEXGATE_ULR": "INDEXGATE_URL", "INDEXGATE_TOKENS": "INDEXGATE_TOKEN",
		"INDEXGATE_TICK": "", "INDEXGATE_PORT": "", "INDEXGATE_SERVICE_HOST": "", "INDEXGATE_PORT_80_TCP": "", "INDEXGATE_TAG": "", "PATH": "",
	} {
		err := names.CheckSettings([]string{name + "=secret"}, known)
		if (err == nil) != (meant == "") || err != nil && (!strings.Contains(err.Error(), meant) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%s gives %v, want a suggestion of %q", name, err, meant)
		}
	}
}
