package schema

import _ "embed"

// OpenAPI is the document that describes the REST API.
//
//go:embed openapi.yaml
var OpenAPI []byte
