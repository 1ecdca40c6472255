package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"indexgate/internal/cli/result"
	"indexgate/internal/plan"
	"indexgate/internal/rules"
)

// readRules reads and checks a rules file. It returns the file's bytes even if they are not valid rules.
func readRules(path string) ([]byte, rules.Set, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, rules.Set{}, result.BadInput("rules", "%w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, rules.MaxSize+1))
	if err != nil {
		return nil, rules.Set{}, result.BadInput("rules", "%w", err)
	}
	set, err := rules.Parse(data)
	if err != nil {
		return data, set, result.BadInput("rules", "%s: %w", path, err)
	}
	return data, set, nil
}

// readRulesToExtend is readRules for a file that may be empty, or may not exist yet.
func readRulesToExtend(path string) ([]byte, rules.Set, error) {
	data, set, err := readRules(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, rules.ErrEmpty) {
		err = nil
	}
	return data, set, err
}

// saveSchedules adds the schedules that a plan removes to the rules file, all or none.
// It reads the file afresh, so that an edit made while the service was being read is kept.
func saveSchedules(path string, p plan.Plan) error {
	data, set, err := readRulesToExtend(path)
	if err != nil {
		return err
	}
	saved := p.ToSave(set)
	if len(saved) == 0 {
		return nil
	}
	if data, err = rules.Append(data, saved); err != nil {
		return result.BadInput("rules", "%s: %w", path, err)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// The new text takes the old file's permissions, so a file that is missing is first made with the usual ones.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err == nil {
		err = errors.Join(file.Close(), atomic.WriteFile(path, bytes.NewReader(data)))
	}
	if err != nil {
		return fmt.Errorf("save the schedules: %w", err)
	}
	return nil
}
