"""Turn suppression comments into acks and baseline entries, and change no open finding."""
