package redact

import "strings"

// maxValue is the longest value of an assignment.
const maxValue = 4096

// operator is how a name is joined to its value.
type operator int

const (
	// setting is NAME=value in a shell, a URL or a connection string, or --name value.
	setting operator = iota
	// statement is name = value or name: value, which is as likely code as configuration.
	statement
)

// assignment finds the value that is given to a secret's name.
func (s *scanner) assignment(start, end int) int {
	text := s.text
	end = skip(text, end, isWord)
	// Most names are followed by no value, which is quicker to see than what they mean.
	at := end
	if quote := skip(text, at, isBackslash); isQuote(byteAt(text, quote)) {
		at = quote + 1
	}
	quotedName := at > end
	if quotedName && byteAt(text, at) == ']' {
		at++
	}
	for start > 0 && end-start <= maxName && isWord(text[start-1]) && byteAt(text, start-2) != '\\' {
		start--
	}
	name := text[start:end]
	at, op, found := afterOperator(text, at, strings.HasPrefix(name, "--") && !quotedName)
	// The password in a URL has a rule of its own.
	if !found || strings.HasSuffix(text[:start], "://") {
		return end
	}
	meaning := classify(name)
	if name == "Pwd" {
		meaning = chosen
	}
	if meaning == notSecret {
		return end
	}
	if quote := skip(text, at, isBackslash); isQuote(byteAt(text, quote)) {
		s.quoted(meaning, text[at:quote+1], quote+1)
	} else if !quotedName {
		// A quoted name is JSON's, where a mark without quotes would not be valid.
		return s.bare(meaning, name, op, at)
	}
	return end
}

func isBackslash(c byte) bool { return c == '\\' }

// isUnquoted is the alphabet of a value without quotes. It ends where a quote or an escape may begin.
func isUnquoted(c byte) bool { return c > ' ' && !isQuote(c) && c != '\\' && c != '<' && c != '>' }

func afterOperator(text string, from int, isOption bool) (at int, op operator, found bool) {
	sign := skip(text, from, isBlank)
	switch rest := text[sign:]; {
	case strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"):
		return 0, 0, false
	case strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "=>"):
		return skip(text, sign+2, isBlank), statement, true
	case strings.HasPrefix(rest, "=") && sign == from:
		return sign + 1, setting, true
	case strings.HasPrefix(rest, "="), strings.HasPrefix(rest, ":") && (sign == from || !isWord(text[from-1])):
		return skip(text, sign+1, isBlank), statement, true
	default:
		return sign, setting, isOption && sign == from+1 && byteAt(text, sign) != '-'
	}
}

// quoted takes a value up to the next quote that is spelled like the one before it.
func (s *scanner) quoted(meaning secrecy, quote string, start int) {
	window := s.text[start:min(start+maxValue, len(s.text))]
	end := 0
	for end < len(window) && window[end] != '\n' && !strings.HasPrefix(window[end:], quote) {
		switch {
		case window[end] == '\\' && len(quote) == 1:
			end++
		case window[end] == '"':
			// It may close a JSON string around all of this.
			return
		}
		end++
	}
	// What begins with punctuation follows a quote that closed a string, as in "password=" + value.
	if end < len(window) && window[end] != '\n' && meaning.holdsQuoted(window[:end]) && strings.IndexByte(",:;)]}+ ", window[0]) < 0 {
		s.add(start, start+end, assignment)
	}
}

// bare judges a value without quotes, which in code is an expression.
func (s *scanner) bare(meaning secrecy, name string, op operator, start int) (resume int) {
	end := skip(s.text, start, func(c byte) bool { return isUnquoted(c) && strings.IndexByte("&;,|()[]{}", c) < 0 })
	value, next := strings.TrimRight(s.text[start:end], ".:"), byteAt(s.text, end)
	if next == '(' || next == '[' || next == '{' || next == '<' || !meaning.holdsQuoted(value) && !isShellSecret(meaning, name, op, value) {
		return end
	}
	// Only code ends a value so, or names one with dots.
	inCode := next == ',' || next == ')' || op == statement && (next == ';' || next == '}')
	isPath := strings.Contains(value, ".") && all(value, func(c byte) bool { return isAlnum(c) || strings.IndexByte("_.?!$", c) >= 0 })
	isIdentifier := !isDigit(value[0]) && all(strings.TrimLeft(value, "*!"), func(c byte) bool { return isAlnum(c) || c == '_' })
	var secret bool
	switch shouted := !some(name, isLower) || strings.HasPrefix(name, "--"); {
	case shouted && op == setting:
		secret = !isPath || some(value, isDigit) || meaning == chosen && !mentionsSecret(value)
	case isPath:
		secret = len(value) >= 32 && isRandom(value) && !inCode
	case inCode && isIdentifier:
		secret = len(value) >= 24 && isRandom(value)
	case op == setting || shouted && meaning == chosen:
		secret = meaning == chosen || some(value, isDigit)
	default:
		secret = len(value) >= 6 && some(value, isDigit) && (meaning == chosen || len(value) >= 12)
	}
	if secret {
		s.add(start, start+len(value), assignment)
	}
	return end
}

// isShellSecret is for API_TOKEN=word, where the value cannot be a variable.
func isShellSecret(meaning secrecy, name string, op operator, value string) bool {
	return meaning == generated && op == setting && !some(name, isLower) && len(value) >= 8 &&
		!isPlaceholder(value) && !isLocation(value) && !isVariableName(value)
}
