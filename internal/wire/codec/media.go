package codec

import (
	"encoding/base64"
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
)

// AnyImage is the type of an image of which no more is known.
const AnyImage = "image/*"

// MediaPart returns a part that holds media.
func MediaPart(media llm.Media) llm.Part {
	return llm.Part{Kind: llm.PartMedia, Media: &media}
}

// MediaAt returns the media at a URL, with its bytes if it is a data URL.
func MediaAt(url, fallbackType string) llm.Media {
	if rest, ok := strings.CutPrefix(url, "data:"); ok {
		if mime, encoded, ok := strings.Cut(rest, ";base64,"); ok {
			if data, ok := DecodeBase64(encoded); ok {
				return llm.Media{Type: mime, Data: data}
			}
		}
	}
	return llm.Media{Type: fallbackType, URL: url}
}

// OpenAIFile reads a file as both of OpenAI's dialects write it.
func OpenAIFile(file Value) llm.Media {
	if data, ok := DecodeBase64(file.Str("file_data")); ok {
		return llm.Media{Data: data}
	}
	media := MediaAt(file.Str("file_data", "file_url"), "")
	media.FileID = file.Str("file_id")
	return media
}

// URL returns where media is, as a data URL if it has bytes.
func URL(media llm.Media) string {
	if len(media.Data) == 0 {
		return media.URL
	}
	return "data:" + media.Type + ";base64," + Base64(media.Data)
}

// FileName makes up the name that OpenAI requires beside a file's bytes.
func FileName(media llm.Media) string {
	if _, subtype, ok := strings.Cut(media.Type, "/"); ok {
		return "file." + subtype
	}
	return "file"
}

// IsImage reports whether media is an image.
func IsImage(media llm.Media) bool { return strings.HasPrefix(media.Type, "image/") }

// Base64 encodes data in the standard alphabet.
func Base64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

// DecodeBase64 reads either alphabet, padded or not: Google's Python SDK sends the one for URLs.
// It reports false if there are no bytes.
func DecodeBase64(text string) ([]byte, bool) {
	encoding := base64.RawStdEncoding
	if strings.Contains(text, "-") || strings.Contains(text, "_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	return data, err == nil && len(data) > 0
}
