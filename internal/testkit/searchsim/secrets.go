package searchsim

import "slices"

var secretFields = []string{"apiKey", "applicationSecret", "connectionString", "storageConnectionString"}

var placeholders = map[Redaction]any{SecretsRedacted: "<redacted>", SecretsEncrypted: "<encrypted>", SecretsNull: nil}

// hideIn copies an object, with its secrets hidden at every depth.
func (r Redaction) hideIn(fields map[string]any) object {
	shown := make(object, len(fields)+1)
	for name, value := range fields {
		if r != SecretsShown && value != nil && slices.Contains(secretFields, name) {
			shown[name] = placeholders[r]
		} else {
			shown[name] = r.hide(value)
		}
	}
	return shown
}

func (r Redaction) hide(value any) any {
	switch v := value.(type) {
	case map[string]any:
		return r.hideIn(v)
	case []any:
		shown := make([]any, len(v))
		for i, item := range v {
			shown[i] = r.hide(item)
		}
		return shown
	}
	return value
}

// restoreSecrets puts the stored secrets where a PUT sent their placeholders back.
func restoreSecrets(sent, stored map[string]any) {
	for name, value := range sent {
		if inner, ok := value.(map[string]any); ok {
			old, _ := stored[name].(map[string]any)
			restoreSecrets(inner, old)
		} else if old := stored[name]; old != nil && slices.Contains(secretFields, name) && isPlaceholder(value) {
			sent[name] = old
		}
	}
}

func isPlaceholder(value any) bool {
	return value == nil || value == placeholders[SecretsRedacted] || value == placeholders[SecretsEncrypted]
}
