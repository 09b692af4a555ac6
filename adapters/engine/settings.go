package engine

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"text/template"
)

const (
	configFile = "config.xml"
	usersFile  = "users.xml"
)

var (
	//go:embed config.xml
	configXML []byte
	//go:embed users.xml
	usersXML string

	usersTemplate = template.Must(template.New(usersFile).Parse(usersXML))
)

// writeSettings writes the files that the engine and its analysts read.
func writeSettings(dir string, a access) error {
	var users bytes.Buffer
	if err := usersTemplate.Execute(&users, struct{ Service, Analyst account }{a.service, a.analyst}); err != nil {
		return err
	}
	analyst, err := json.MarshalIndent(a.analystLogin(), "", "  ") //nolint:gosec // The file is private, and is there to hold the password.
	if err != nil {
		return err
	}
	return errors.Join(
		writePrivate(filepath.Join(dir, configFile), configXML),
		writePrivate(filepath.Join(dir, usersFile), users.Bytes()),
		writePrivate(filepath.Join(dir, analystFile), append(analyst, '\n')),
	)
}

// writePrivate replaces the file, since overwriting would keep a laxer mode.
func writePrivate(path string, content []byte) error {
	next := path + ".new"
	if err := os.WriteFile(next, content, 0o600); err != nil {
		return err
	}
	return os.Rename(next, path)
}
