languages: [mc]
