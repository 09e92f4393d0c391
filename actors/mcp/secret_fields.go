package mcp

// This file recognises a form that asks for a secret. MCP forbids those, because what is typed into a
// form is shown on the screen and passes through the client. A server must send the person to a web
// page for a secret instead.

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/wire"
)

// secretTerms are matched against one word of a label, or two words that are joined.
var secretTerms = []string{
	"password", "passwd", "passphrase", "passcode", "secret", "token", "credential", "credentials",
	"apikey", "accesskey", "privatekey", "secretkey", "signingkey", "sshkey", "apitoken", "accesstoken", "authtoken",
	"otp", "totp", "pin", "recoverycode", "backupcode", "seedphrase", "creditcard", "cardnumber", "cvv", "cvc",
}

// wordsAboutSecrets follow a term in a label such as "token_name", which asks for no secret.
var wordsAboutSecrets = []string{"name", "id", "type", "count", "limit", "budget", "length", "path", "file", "url"}

// formField is what a form's schema says of one field.
type formField struct {
	Type  string         `json:"type"`
	Title string         `json:"title"`
	Enum  jsontext.Value `json:"enum"`
	OneOf jsontext.Value `json:"oneOf"`
}

// secretField returns the name of a field that asks for a secret, or "" if the form's schema has none.
func secretField(schema string) string {
	var form struct {
		Fields map[string]formField `json:"properties"`
	}
	_ = wire.Unmarshal([]byte(schema), &form) // The SDK has checked the schema.

	for _, name := range slices.Sorted(maps.Keys(form.Fields)) {
		field := form.Fields[name]
		isChoice := field.Type == "boolean" || field.Type == "array" || field.Enum != nil || field.OneOf != nil
		if !isChoice && (namesSecret(name) || namesSecret(field.Title)) {
			return name
		}
	}
	return ""
}

func namesSecret(label string) bool {
	words := labelWords(label)
	for i, word := range words {
		isTerm := slices.Contains(secretTerms, word) || i > 0 && slices.Contains(secretTerms, words[i-1]+word)
		isOnlyAbout := i+1 < len(words) && slices.Contains(wordsAboutSecrets, words[i+1])
		if isTerm && !isOnlyAbout {
			return true
		}
	}
	return false
}

// labelWords splits "dbPassword", "DBPassword", "db_password" and "DB password" alike, into words in lower case.
func labelWords(label string) []string {
	var spaced strings.Builder
	runes := []rune(label)
	for i, r := range runes {
		followsLower := i > 0 && unicode.IsLower(runes[i-1])
		precedesLower := i+1 < len(runes) && unicode.IsLower(runes[i+1])
		if unicode.IsUpper(r) && (followsLower || precedesLower) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}
