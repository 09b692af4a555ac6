package engine

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const analystFile = "analyst.json"

// Analyst tells any ClickHouse client how to read the kurir database. While an
// engine is open, its directory holds this as analyst.json.
type Analyst struct {
	DSN      string `json:"dsn"`  // The native protocol, with user and password.
	HTTP     string `json:"http"` // The HTTP interface; /play is a query editor.
	User     string `json:"user"`
	Password string `json:"password"`
}

// ReadAnalyst returns the read-only login of the engine that runs in dir.
func ReadAnalyst(dir string) (Analyst, error) {
	var a Analyst
	content, err := os.ReadFile(filepath.Join(dir, analystFile))
	if err == nil {
		err = json.Unmarshal(content, &a)
	}
	if err != nil {
		return Analyst{}, fmt.Errorf("read the analyst's login: %w", err)
	}
	return a, nil
}

func (a access) analystLogin() Analyst {
	return Analyst{
		DSN:      a.dsn(a.analyst, "kurir"),
		HTTP:     "http://" + a.http.String(),
		User:     a.analyst.Name,
		Password: a.analyst.password,
	}
}
